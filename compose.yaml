services:
  paperround:
    build: .
    env_file: .env
    environment:
      PAPERROUND_HOME: /data
      PAPERROUND_LISTEN: 0.0.0.0:8080
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    init: true
    restart: unless-stopped
    stop_grace_period: 45s

volumes:
  data:
