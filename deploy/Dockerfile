# Build from the repository's root: docker build -f deploy/Dockerfile -t highwater .
FROM node:24-slim AS build
WORKDIR /src
COPY . .
# The image holds the same package that npm users install.
RUN npm pack && npm install --global --prefix /opt/highwater --ignore-scripts ./highwater-*.tgz

FROM node:24-slim
COPY --from=build /opt/highwater /opt/highwater
# A new volume takes its owner from the folder that it covers.
RUN install -d -o node -g node /var/lib/highwater
ENV PATH=/opt/highwater/bin:$PATH \
    NODE_ENV=production \
    HIGHWATER_LOG_DIRS=/var/lib/highwater
# The image's "node" user, by number so that an orchestrator can see that it is not root.
USER 1000:1000
WORKDIR /var/lib/highwater
ENTRYPOINT ["highwater"]
CMD ["--help"]
