"""`make dashboards`: writes the two Grafana dashboards."""

import json
from pathlib import Path

from grafana_foundation_sdk.builders import dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import DataSourceRef

FOLDER = Path(__file__).parent / "dashboards"


def rate(metric: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(moodwire_{metric}[1m]))"


def p99(histogram: str, by: str = "") -> str:
    return f"histogram_quantile(0.99, {rate(f'{histogram}_bucket', f'le, {by}' if by else 'le')})"


def share(metric: str, label: str, by: str = "") -> str:
    labelled = f'{metric}{{label="{label}"}}'
    return f"{rate(labelled, by)} / {rate(metric, by)}"


def net(metric: str, by: str = "") -> str:
    return f"{share(metric, 'positive', by)} - {share(metric, 'negative', by)}"


# Each panel: its title, its unit, and its queries by legend.
PANELS = {
    "pipeline": [
        ("Posts a second", "ops", {
            "in by {{source}}": rate("posts_in_total", "source"),
            "scored": rate("posts_scored_total"),
            "skipped: {{reason}}": rate("posts_skipped_total", "reason"),
            "dead letters": rate("dead_letters_total"),
        }),
        ("Consumer lag", "short", {"{{topic}}": "sum by (topic) (moodwire_consumer_lag_records)"}),
        ("Time a post", "s", {
            "feature vector": f"{rate('feature_build_seconds_sum')} / {rate('feature_vectors_total')}",
            "inference": f"{rate('inference_seconds_sum')} / {rate('posts_scored_total')}",
        }),
        ("Time a batch, p99", "s", {"features": p99("feature_build_seconds"), "inference": p99("inference_seconds")}),
        ("Arrival to stored, p99", "s", {"p99": p99("arrival_to_stored_seconds")}),
        ("Request latency, p99", "s", {"{{route}}": p99("request_seconds", "route")}),
        ("Requests a second", "reqps", {"{{status}}": rate("request_seconds_count", "status")}),
        ("Topics assigned a second", "ops", {"posts given a topic": rate("topics_assigned_total")}),
        ("LSI update time", "s", {
            "mean": "sum(rate(moodwire_lsi_update_seconds_sum[1h])) / sum(rate(moodwire_lsi_update_seconds_count[1h]))",
        }),
        ("Memory", "bytes", {"{{service}} {{instance}}": 'process_resident_memory_bytes{job="moodwire"}'}),
    ],
    "sentiment": [
        ("Posts a second, by label", "ops", {"{{label}}": rate("posts_scored_total", "label")}),
        ("Net sentiment", "percentunit", {"positive less negative": net("posts_scored_total")}),
        ("Net sentiment by watch term", "percentunit", {"{{term}}": net("watch_posts_total", "term")}),
        ("Negative share by watch term", "percentunit", {"{{term}}": share("watch_posts_total", "negative", "term")}),
        ("Mentions a second", "ops", {"{{term}}": rate("watch_posts_total", "term")}),
        ("Live topics", "short", {"topics": "max(moodwire_live_topics)"}),
        ("Labels", "short", {"{{outcome}}": "max by (outcome) (moodwire_head_labels)"}),
        ("Accuracy on labels, before learning each", "percentunit", {"{{model}}": "max by (model) (moodwire_head_accuracy)"}),
    ],
}  # fmt: skip


def build(name: str) -> str:
    board = (
        dashboard.Dashboard(f"moodwire: {name}")
        .uid(f"moodwire-{name}")
        .tags(["moodwire"])
        .refresh("10s")
        .time("now-30m", "now")
    )
    for title, unit, queries in PANELS[name]:
        panel = timeseries.Panel().title(title).unit(unit).span(12).height(8)
        panel.datasource(DataSourceRef(type_val="prometheus", uid="prometheus"))
        for letter, (legend, query) in zip("ABCD", queries.items(), strict=False):
            panel.with_target(prometheus.Dataquery().expr(query).legend_format(legend).ref_id(letter))
        board.with_panel(panel)
    return json.dumps(board.build(), cls=JSONEncoder, indent=1, sort_keys=True) + "\n"


if __name__ == "__main__":
    for name in PANELS:
        (FOLDER / f"{name}.json").write_text(build(name))
