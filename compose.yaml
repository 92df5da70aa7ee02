# PostgreSQL, the server, two workers and the practice company. Set POSTGRES_PASSWORD and NIGHTCLERK_JOURNAL_KEY first.
# To log in: docker compose exec serve nightclerk user add NAME --role admin
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: nightclerk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=nightclerk]
      interval: 2s
      retries: 30

  backoffice:
    build: .
    restart: unless-stopped
    entrypoint: [python, -m, backoffice, --host=0.0.0.0, --store=/home/clerk/.cache/backoffice.db]
    volumes:
      - backoffice:/home/clerk/.cache

  worker: &worker
    build: .
    command: [worker, --host=0.0.0.0, --metrics-port=9464, --log=json]
    restart: unless-stopped
    init: true
    # Longer than a worker's drain.
    stop_grace_period: 45s
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy
      backoffice:
        condition: service_started
    environment:
      NIGHTCLERK_DATABASE_URL: postgresql://nightclerk@postgres/nightclerk
      PGPASSWORD: ${POSTGRES_PASSWORD}
      NIGHTCLERK_JOURNAL_KEY: ${NIGHTCLERK_JOURNAL_KEY:?Set NIGHTCLERK_JOURNAL_KEY}
      BACKOFFICE_URL: http://backoffice:8040
    volumes:
      - models:/home/clerk/.cache

  serve:
    <<: *worker
    command: [serve, --host=0.0.0.0, --log=json]
    deploy:
      replicas: 1
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s

volumes:
  database:
  backoffice:
  models:
