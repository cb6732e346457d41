FROM node:22-slim
WORKDIR /opt/seckill-checkout
COPY package.json package-lock.json ./
RUN npm ci
COPY *.js ./
USER node
ENV CHECKOUT_LISTEN=0.0.0.0:8082
CMD ["node", "main.js"]
