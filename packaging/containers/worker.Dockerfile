# An image for the worker itself. It has no agent, since its runs go to a runner.
#
#   cp "$(command -v nightjar)" "$(command -v kubectl)" .
#   docker build --file worker.Dockerfile --tag registry.example.com/nightjar:1 .
#
# The base brings git and SSH. Its C library must be as new as the one that nightjar was built with.
ARG BASE=buildpack-deps:bookworm-scm
FROM $BASE
USER 0

COPY nightjar kubectl /usr/local/bin/

# SSH refuses a user who has no name.
RUN getent passwd 1000 || useradd --uid 1000 --home-dir /var/lib/nightjar nightjar
ENV HOME=/var/lib/nightjar
USER 1000
CMD ["nightjar", "worker"]
