# A bot's computer. Node's image brings npm and Debian 12.
FROM node:24-bookworm-slim
ENV DEBIAN_FRONTEND=noninteractive LANG=C.UTF-8
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates chromium curl fonts-dejavu-core fonts-noto-color-emoji fonts-wqy-microhei git make openbox procps python3 python3-pil python3-venv ripgrep xauth xdotool xterm xvfb \
    && rm -rf /var/lib/apt/lists/*
# `desk` runs the display and the browser, which holds the user's sign-ins. `bot` runs commands,
# and can neither read that browser's files nor start another that nothing judges.
COPY . /opt/sweepspace/inside/
RUN useradd -m -u 2000 desk && useradd -m -u 2001 -s /bin/bash bot \
    && chmod 700 /home/desk && chmod 755 /home/bot \
    && chgrp desk /usr/lib/chromium && chmod 750 /usr/lib/chromium \
    && install -D /opt/sweepspace/inside/chromium.json /etc/chromium/policies/managed/sweepspace.json
