# One stage's image. build.py fetches the wheels first, so that this needs no network beyond the base's own packages.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS base
# Nextflow reads a task's use of memory and processors with ps.
RUN command -v ps || (apt-get update && apt-get install -y --no-install-recommends procps && rm -rf /var/lib/apt/lists)
RUN python3 -m venv --without-pip /opt/leukoflow
ENV PATH=/opt/leukoflow/bin:/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 MPLCONFIGDIR=/tmp

FROM base AS dependencies
ARG PACKAGES
ARG LOCK
RUN --mount=type=bind,source=dependencies,target=/wheels \
    python3 "$(echo /wheels/pip-*.whl)/pip" install --quiet --no-index --no-cache-dir --no-compile --find-links /wheels \
        --constraint /wheels/requirements.lock ${PACKAGES} \
    && sh /wheels/trim.sh /opt/leukoflow/lib/python3*/site-packages

FROM dependencies
ARG PRODUCT
RUN --mount=type=bind,source=dependencies,target=/wheels --mount=type=bind,source=product,target=/product \
    python3 "$(echo /wheels/pip-*.whl)/pip" install --quiet --no-index --no-cache-dir --no-deps /product/leukoflow-*.whl \
    && mkdir /opt/leukoflow/stages && mv /opt/leukoflow/bin/*.py /opt/leukoflow/stages
ARG STAGE
RUN ln -s ../stages/${STAGE}.py /opt/leukoflow/bin/ && ${STAGE}.py --version
ENTRYPOINT []
CMD ["bash"]
