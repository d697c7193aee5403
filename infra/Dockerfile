# One image for the workers, the dashboard and the Prefect server. Build it from the project's root.
FROM python:3.14.8-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1
WORKDIR /src
COPY requirements.lock requirements-extras.lock ./
RUN pip install --no-deps -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY lectrack lectrack
# Such as `gpu`, or `gpu,yolo`.
ARG EXTRAS=
RUN pip install --no-deps . \
    && { [ -z "$EXTRAS" ] || pip install -c requirements-extras.lock ".[$EXTRAS]"; } \
    && useradd --create-home --uid 10001 lectrack \
    && install -d -o lectrack -g lectrack /data

USER 10001
WORKDIR /data
ENV LECTRACK_HOME=/data/home LECTRACK_CACHE=/data/cache HF_HOME=/data/hub
CMD ["lectrack", "worker"]
