# A worker or the server, for the project in this folder.
FROM python:3.13-slim

WORKDIR /app
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt '.[examples,notices,tracing]' \
    && useradd --create-home --uid 1000 clerk \
    && mkdir /home/clerk/.cache \
    && chown clerk /home/clerk/.cache
USER 1000

ENTRYPOINT ["nightclerk"]
CMD ["worker"]
