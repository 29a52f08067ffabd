FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/moodwire
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY services services
RUN /opt/moodwire/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres,schema-registry]'

FROM python:3.11-slim-bookworm
RUN useradd --system --uid 10001 --create-home moodwire && install -d -o moodwire /data
COPY --from=build /opt/moodwire /opt/moodwire
ENV PATH=/opt/moodwire/bin:$PATH MOODWIRE_HOST=0.0.0.0 MOODWIRE_DATA_DIR=/data
USER 10001
WORKDIR /home/moodwire
# Compiled now, so that a new container is at full speed from its first post.
RUN python -c "import moodwire; moodwire.load()"
EXPOSE 8000
ENTRYPOINT ["moodwire"]
CMD ["serve"]
