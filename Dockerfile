# docs/service.md says how to run this. BASE is any Debian-like image with Python 3.11 or later and venv.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
COPY . /source
RUN python3 -m venv /opt/gspfolder && /opt/gspfolder/bin/pip install --no-cache-dir /source
# The language model goes into the image, so a container downloads nothing. Converting it takes 1.1 GB.
RUN XDG_DATA_HOME=/opt/gspfolder/share /opt/gspfolder/bin/gspfolder model

FROM ${BASE}
COPY --from=build /opt/gspfolder /opt/gspfolder
RUN useradd --uid 10001 --user-group --home-dir /var/lib/gspfolder --shell /usr/sbin/nologin gspfolder \
    && install -d -m 700 -o gspfolder -g gspfolder /var/lib/gspfolder

# The config is /etc/gspfolder/config.toml, and the password of [accounts.NAME] is /run/secrets/NAME.
ENV PATH=/opt/gspfolder/bin:$PATH \
    XDG_CONFIG_HOME=/etc \
    XDG_DATA_HOME=/opt/gspfolder/share \
    XDG_STATE_HOME=/var/lib \
    CREDENTIALS_DIRECTORY=/run/secrets
USER 10001:10001
VOLUME /var/lib/gspfolder

# An account is healthy only after its first sort, which can take an hour.
HEALTHCHECK --interval=5m --timeout=1m --start-period=1h CMD ["gspfolder", "status", "--check"]
ENTRYPOINT ["gspfolder"]
CMD ["run"]
