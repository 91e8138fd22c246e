# docker compose -f docker/compose.yml up --build
name: platewatch

services:
  platewatch:
    build: ..
    image: platewatch
    # Add cameras in the dashboard, or name them here:
    # command: ["serve", "gate=rtsp://user:password@192.168.1.20/stream1"]
    environment:
      - PLATEWATCH_TOKEN # when it is not set, one is made and kept in /data
      - PLATEWATCH_REGIONS
    ports:
      - "127.0.0.1:8000:8000" # drop the address to open it to your network
    volumes:
      - data:/data
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
