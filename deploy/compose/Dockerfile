# The context is the folder of static binaries that scripts/compose-up builds, so
# no base image is pulled.

FROM scratch AS agent
COPY agent /bin/
USER 65532:65532
ENTRYPOINT ["agent"]

FROM scratch AS node
COPY a2a-node /bin/
# A new volume takes its owner from this folder.
COPY --chown=65532:65532 empty /var/lib/a2a-node
ENV A2A_NODE_DATA_DIR=/var/lib/a2a-node
USER 65532:65532
ENTRYPOINT ["a2a-node"]
