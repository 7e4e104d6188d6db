# gspfolder for [accounts.home]. docs/service.md has the steps.
services:
  gspfolder:
    build: .
    restart: unless-stopped
    init: true # collects what a killed cycle leaves behind
    stop_grace_period: 30s
    mem_limit: 1g
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      core: 0 # a crash leaves no image of the memory that held the password
    volumes:
      - state:/var/lib/gspfolder
    configs:
      - source: config
        target: /etc/gspfolder/config.toml
    secrets: [home] # one for each account, under the account's name

volumes:
  state:

configs:
  config:
    file: ${HOME}/.config/gspfolder/container/config.toml

secrets:
  home:
    file: ${HOME}/.config/gspfolder/container/home.password
