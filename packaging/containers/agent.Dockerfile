# An image for a runner: Claude Code, and the git and Perl that Nightjar needs inside.
#
#   docker build --file agent.Dockerfile --tag registry.example.com/app-dev:1 .
#
# Add your project's compilers and tools. For another agent, name its npm package in AGENT.
ARG BASE=node:22-bookworm-slim
FROM $BASE
ARG AGENT=@anthropic-ai/claude-code

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git git-lfs perl \
    && rm -rf /var/lib/apt/lists/*
RUN npm install --global "$AGENT" && npm cache clean --force

# Many tools expect their user to have a name.
RUN getent passwd 1000 || useradd --uid 1000 nightjar
USER 1000
