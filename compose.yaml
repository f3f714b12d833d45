services:
  visavis:
    build: .
    restart: unless-stopped
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      VISAVIS_DATABASE_URL: postgresql://visavis:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/visavis
      # With no value here, each comes from your shell or from .env, if it is set there.
      VISAVIS_PUBLIC_URL:
      VISAVIS_PROXIES:
      VISAVIS_ADMIN_PASSWORD:
      VISAVIS_BUILT_IN_STUDIES:
      VISAVIS_PLACE_TIMEOUT_MINUTES:
      VISAVIS_LOGIN_LIMIT:
      VISAVIS_START_LIMIT:
      VISAVIS_IMAGE_CACHE_MB:
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: visavis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: during its first start Postgres answers on its socket before it is ready.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=visavis"]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
