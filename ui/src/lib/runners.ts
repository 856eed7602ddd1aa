/** The words for runners, which the wizard, the settings and a run's page share. */

import type { RunnerKind } from '../api/types';

export const ENGINES: Record<RunnerKind, string> = {
  docker: 'Docker',
  podman: 'Podman',
  kubernetes: 'Kubernetes',
};

export const RUNNER_FIELDS = {
  image: { label: 'Image', hint: 'It needs git, Perl and your agent.' },
  namespace: { label: 'Namespace' },
} as const;

export const DEVCONTAINER_IMAGE = 'The one in devcontainer.json';
