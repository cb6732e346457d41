# PostgreSQL with the extension, the gateway's image in front, and with `--profile checkout` the
# checkout. docs/install.md and docs/checkout.md have the commands.
#
# This file is checked only for its syntax: the project's tests run no container engine.
services:
  database:
    build:
      context: ../..
      dockerfile: deploy/compose/postgresql.Dockerfile
    command: postgres -c shared_preload_libraries=seckill
    environment:
      POSTGRES_DB: shop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      GATEWAY_PASSWORD: ${GATEWAY_PASSWORD:?set it in .env}
      OPERATOR_PASSWORD: ${OPERATOR_PASSWORD:?set it in .env}
      CHECKOUT_PASSWORD: ${CHECKOUT_PASSWORD:?set it in .env}
    volumes:
      - orders:/var/lib/postgresql/data
      - ./shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    shm_size: 256m
    restart: unless-stopped

  # It waits for the database by itself.
  gateway:
    image: seckill-gateway:0.3.0
    depends_on: [database]
    environment:
      SECKILL_DATABASE: host=database dbname=shop user=gateway password=${GATEWAY_PASSWORD}
      SECKILL_ADMIN_DATABASE: host=database dbname=shop user=operator password=${OPERATOR_PASSWORD}
      SECKILL_ADMIN_TOKEN: ${SECKILL_ADMIN_TOKEN:?set it in .env}
      SECKILL_ACCOUNTS: 'on'
      SECKILL_CHECKOUT_URL: ${SECKILL_CHECKOUT_URL:-}
      SECKILL_WEBHOOK_URL: ${SECKILL_WEBHOOK_URL:-}
      SECKILL_WEBHOOK_SECRET: ${SECKILL_WEBHOOK_SECRET:-}
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8081:8081
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    # Draining can take twice the request timeout and 2 seconds more, which is over Docker's 10.
    stop_grace_period: 30s

  checkout:
    profiles: [checkout]
    build: ../checkout
    depends_on: [database]
    environment:
      CHECKOUT_DATABASE: postgresql://checkout@database/shop
      PGPASSWORD: ${CHECKOUT_PASSWORD}
      CHECKOUT_SHOP_URL: ${CHECKOUT_SHOP_URL:-}
      STRIPE_SECRET_KEY: ${STRIPE_SECRET_KEY:-}
      STRIPE_WEBHOOK_SECRET: ${STRIPE_WEBHOOK_SECRET:-}
      ALIPAY_APP_ID: ${ALIPAY_APP_ID:-}
      ALIPAY_PRIVATE_KEY: ${ALIPAY_PRIVATE_KEY:-}
      ALIPAY_PUBLIC_KEY: ${ALIPAY_PUBLIC_KEY:-}
      ALIPAY_NOTIFY_URL: ${ALIPAY_NOTIFY_URL:-}
    ports:
      - 127.0.0.1:8082:8082
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped

volumes:
  orders:
