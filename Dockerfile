ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts
COPY tsconfig.json tsconfig.build.json ./
COPY scripts scripts
COPY shared shared
COPY services services
COPY cli cli
RUN npm run build
RUN chmod +x dist/cli/main.js && mkdir bin && ln -s ../dist/cli/main.js bin/controlfeed
RUN mkdir lake

FROM ${NODE_IMAGE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev --ignore-scripts

FROM ${NODE_IMAGE}
WORKDIR /app
ENV NODE_ENV=production
ENV PATH=/app/bin:$PATH
# Its `exports` let a user's module anywhere under /app import `controlfeed`.
COPY package.json LICENSE ./
COPY --from=dependencies /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/bin bin
# Empty. A new Docker volume that is mounted here takes its owner.
COPY --from=build --chown=1000:1000 /app/lake lake
# The image's `node` user, by number: the kubelet cannot tell that a name is not root.
USER 1000:1000
EXPOSE 18085 18088 18100 18110 18120 18130
ENTRYPOINT ["controlfeed"]
CMD ["--help"]
