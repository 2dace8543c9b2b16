# One image for the migration, the service and the workers.
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/evorules
RUN /opt/evorules/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source
# Nothing imports these: the libraries' tests, Arrow's C++ headers and its network protocol, and pip.
RUN cd /opt/evorules/lib/python*/site-packages \
    && find joblib llvmlite numba pyarrow scipy sklearn -type d -name tests -prune -exec rm -r {} + \
    && rm -rf pyarrow/include pyarrow/*flight* pip ../../../bin/pip*

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home evorules
COPY --from=build /opt/evorules /opt/evorules
# A number, so that an orchestrator can tell that it is not root.
USER 10001
WORKDIR /home/evorules
ENV PATH=/opt/evorules/bin:$PATH \
    NUMBA_CACHE_DIR=/home/evorules/kernels \
    PYTHONUNBUFFERED=1
# Compiles the kernels for this machine's processor. On another kind, each worker compiles them again as it starts.
RUN python -m evorules_worker.warming
EXPOSE 8000
CMD ["evorules", "serve", "--host", "0.0.0.0", "--port", "8000"]
