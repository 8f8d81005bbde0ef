FROM python:3.11-slim AS build
RUN python -m venv /opt/summit-notify
WORKDIR /src
COPY requirements.txt ./
RUN /opt/summit-notify/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/summit-notify/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home summit && install -d -o summit -g summit -m 0700 /data
COPY --from=build /opt/summit-notify /opt/summit-notify
ENV PATH=/opt/summit-notify/bin:$PATH DATA_DIR=/data PYTHONUNBUFFERED=1
USER summit
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["summit-notify", "serve", "--host", "0.0.0.0", "--port", "8000"]
