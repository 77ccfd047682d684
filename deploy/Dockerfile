# scripts/release and scripts/compose-up prepare the context: static binaries, a
# folder of CA roots and an empty one. No base image is pulled.

FROM scratch AS node
COPY certs /etc/ssl/certs
# A new volume takes its owner from this folder.
COPY --chown=65532:65532 empty /var/lib/a2a-node
# Only the demo writes here.
COPY --chown=65532:65532 empty /tmp
COPY a2a-node /bin/
ENV A2A_NODE_DATA_DIR=/var/lib/a2a-node
EXPOSE 7420
USER 65532:65532
ENTRYPOINT ["a2a-node"]

# The example agent of docker-compose.yml. A release does not build it.
FROM scratch AS agent
COPY agent /bin/
USER 65532:65532
ENTRYPOINT ["agent"]
