# Build this in a folder that holds the runchart-<version>.tgz which `npm pack` made. See docs/reference/deployment.md.
FROM node:22-bookworm-slim

# Add the programs that your steps need.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client tini \
  && rm -rf /var/lib/apt/lists/*

# Node finds packages in /srv/node_modules from the project's folder below it, so your bodies can import them.
WORKDIR /srv
COPY runchart-*.tgz ./
RUN npm install --no-audit --no-fund ./runchart-*.tgz \
  && npm cache clean --force \
  && install --directory --owner node --group node --mode 0700 /var/lib/runchart /srv/runchart

ENV PATH=/srv/node_modules/.bin:$PATH RUNCHART_HOME=/var/lib/runchart
USER node
WORKDIR /srv/runchart
VOLUME /var/lib/runchart
EXPOSE 4700

# tini passes SIGTERM to Runchart alone, and reaps the processes that steps leave behind.
ENTRYPOINT ["tini", "--", "runchart"]
CMD ["serve", "--host", "0.0.0.0", "--drain", "10m"]
