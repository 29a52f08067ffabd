"""`make teachers`: fine-tunes the two teachers, and labels the texts in DATA/taught afresh. It needs a GPU."""

import argparse
from pathlib import Path

import torch

from recipes.corpus import taught_files
from recipes.teachers.fine_tuning import fine_tune, training_documents
from recipes.teachers.labelling import label_file
from recipes.teachers.network import Teacher
from recipes.teachers.plans import TEACHERS, TeacherPlan
from recipes.teachers.reader import Reader


def teach(data: Path, plan: TeacherPlan, output: Path) -> None:
    torch.manual_seed(0)
    teacher = Teacher(plan.base_model)
    reader = Reader(plan.base_model, spells_out_emoji=plan.spells_out_emoji)
    fine_tune(teacher, reader, training_documents(data, plan), plan)
    output.mkdir(parents=True, exist_ok=True)
    for language in plan.languages:
        for path in taught_files(data / "taught", language):
            label_file(teacher, reader, path, output / path.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=TEACHERS)
    parser.add_argument("--output", type=Path, default=Path("build/taught"))
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else TEACHERS:
        teach(arguments.data, TEACHERS[name], arguments.output)
    print(f"To train on these labels: make model TAUGHT={arguments.output}")


if __name__ == "__main__":
    main()
