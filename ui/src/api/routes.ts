/** A typed function for each route of the worker's API. */

import { call, send, withQuery, type Query } from './http';
import type * as T from './types';

const get = <Answer>(route: string, query: Query = {}): Promise<Answer> =>
  call('GET', withQuery(`/api/${route}`, query));
const post = <Answer = null>(route: string, body?: unknown): Promise<Answer> =>
  call('POST', `/api/${route}`, body);
const employee = (name: T.Name): string => `/api/employees/${encodeURIComponent(name)}`;
const channel = (name: T.Name): string => `/api/alerts/${encodeURIComponent(name)}`;
const token = (host: T.Host): string => `/api/tokens/${encodeURIComponent(host)}`;

export const api = {
  signIn: (code: string) => call<string>('POST', '/sign-in', { code }),

  report: () => get<T.Report>('report'),
  outcomes: (weeks: number) => get<T.Outcomes[]>('outcomes', { weeks }),
  refreshQueue: () => post<T.QueueReading>('queue/refresh'),
  tonight: () => get<T.Tonight>('tonight'),
  chooseForTonight: (choice: T.NightChoice) => post('tonight', choice),
  board: (repo: T.RepoName, filter: { arc?: string; key?: T.TicketKey }) =>
    get<T.BacklogBoard | null>(`backlogs/${encodeURIComponent(repo)}`, filter),
  addToBacklog: (repo: T.RepoName, addition: T.Addition) =>
    post<T.Proposal>(`backlogs/${encodeURIComponent(repo)}`, addition),
  runs: (query: { search: string; status: string; offset: number; limit: number }) =>
    get<T.RunList>('runs', query),
  run: (id: T.RunId) => get<T.RunDetail>(`runs/${id}`),
  transcript: (id: T.RunId, range: { after?: number; before?: number }) =>
    get<T.Page>(`runs/${id}/transcript`, range),
  changes: (id: T.RunId) => get<T.ChangedFile[]>(`runs/${id}/changes`),
  patch: (id: T.RunId, path: string) => get<string[] | null>(`runs/${id}/patch`, { path }),
  picture: async (id: T.RunId, name: string) =>
    (await send('GET', `/api/runs/${id}/pictures/${encodeURIComponent(name)}`)).blob(),

  cancel: (id: T.RunId) => post(`runs/${id}/cancel`),
  retry: (id: T.RunId) => post<T.Retried>(`runs/${id}/retry`),
  answer: (id: T.RunId, answer: T.AnswerText) => post<T.Retried>(`runs/${id}/answer`, answer),
  dismiss: (id: T.RunId) => post(`runs/${id}/dismiss`),
  restore: (id: T.RunId) => post(`runs/${id}/restore`),
  review: (id: T.RunId) => get<T.Review>(`runs/${id}/review`),
  diff: (id: T.RunId, sides: { base: T.CommitId; commit: T.CommitId; since?: T.CommitId }) =>
    get<T.FileDiff[]>(`runs/${id}/diff`, sides),
  noteSeen: (id: T.RunId, seen: T.SeenCommit) => post(`runs/${id}/seen`, seen),
  askForChanges: (id: T.RunId, request: T.ChangeRequest) => post(`runs/${id}/review`, request),
  approve: (id: T.RunId, seen: T.SeenCommit) => post(`runs/${id}/approve`, seen),
  markReady: (id: T.RunId) => post(`runs/${id}/ready`),
  closePull: (id: T.RunId, reason: T.CloseReason) => post(`runs/${id}/close`, reason),
  mergeMethods: (repo: T.RepoName) =>
    get<T.MergeMethod[]>(`merge-methods/${encodeURIComponent(repo)}`),
  merge: (request: T.MergeRequest) => post<T.Merge[]>('merges', request),
  cancelMerge: (id: T.RunId) => call('DELETE', `/api/runs/${id}/merge`),
  acceptLesson: (round: T.RunId) => post(`runs/${round}/lesson`),
  declineLesson: (round: T.RunId) => call('DELETE', `/api/runs/${round}/lesson`),
  proposeLessons: (repo: T.RepoName) =>
    post<T.Proposal>(`lessons/${encodeURIComponent(repo)}/proposal`),

  runAutomation: (id: T.TicketKey) => post<T.Asked>(`automations/${encodeURIComponent(id)}/run`),
  pair: (repo: T.RepoName, pairing: T.Pairing) =>
    call('PUT', `/api/relays/${encodeURIComponent(repo)}`, pairing),
  runNow: (ticket?: { repo: T.RepoName; key: T.TicketKey }) =>
    post<T.Asked>('run-now', {
      only: ticket ? `${ticket.repo}:${ticket.key}` : null,
    } satisfies T.RunNow),
  runByName: (only: T.TicketName) => post<T.Asked>('run-now', { only } satisfies T.RunNow),
  preview: (request: T.PreviewOf) => post<T.Preview>('preview', request),
  pause: (request: T.Pause) => post('pause', request),
  resume: () => post('resume'),
  askApp: (request: T.AppRequest) => post('app', request),

  team: () => get<T.Organisation>('team'),
  addStarters: () => post('team'),
  editEmployee: (name: T.Name, keys: Record<string, T.JsonValue>) =>
    call('PATCH', employee(name), keys),
  removeEmployee: (name: T.Name) => call('DELETE', employee(name)),
  tree: (id: T.RunId) => get<T.Tree>(`runs/${id}/sessions`),
  message: (id: T.RunId, message: T.Message) => post(`runs/${id}/message`, message),
  decide: (id: T.ApprovalId, decision: T.Decision) => post(`approvals/${id}`, decision),
  startWorkflow: (name: T.Name, start: T.WorkflowStart) =>
    post<T.Asked>(`workflows/${encodeURIComponent(name)}/start`, start),

  settings: () => get<T.Settings>('settings'),
  saveSettings: (change: T.SettingsChange) => call<T.Settings>('PATCH', '/api/settings', change),
  sandboxes: () => get<T.RepoSandbox[]>('sandbox'),
  allowHost: (repo: T.RepoName, host: T.NewHost) =>
    post(`sandbox/${encodeURIComponent(repo)}/hosts`, host),
  clearCaches: (repo: T.RepoName) =>
    call('DELETE', `/api/sandbox/${encodeURIComponent(repo)}/caches`),
  turnSandboxOff: () => call('DELETE', '/api/sandbox'),
  hoursChoices: () => get<T.HoursChoices>('hours'),
  previewHours: (question: T.HoursQuestion) => post<T.HoursPreview>('hours', question),
  tokens: () => get<T.TokenStatus[]>('tokens'),
  tokenNeed: (host: T.Host) => call<T.TokenNeed | null>('GET', token(host)),
  replaceToken: (host: T.Host, body: T.NewToken) => call('PUT', token(host), body),
  removeToken: (host: T.Host) => call('DELETE', token(host)),
  alertChannels: () => get<T.ChannelStatus[]>('alerts'),
  addAlertChannel: (added: T.NewChannel) => post<T.Name>('alerts', added),
  editAlertChannel: (name: T.Name, change: T.ChannelEdit) => call('PATCH', channel(name), change),
  removeAlertChannel: (name: T.Name) => call('DELETE', channel(name)),
  testAlertChannel: (name: T.Name) => call('POST', `${channel(name)}/test`),
  alertSecret: () => get<string>('alert-secret'),
  loginItem: () => get<T.StartAtLogin | null>('login-item'),
  setLoginItem: (wanted: T.StartAtLogin) => call<T.StartAtLogin>('PUT', '/api/login-item', wanted),
  doctor: () => get<T.Section[]>('doctor'),
  manual: () => get<T.ManualPage[]>('manual'),
  helpEntry: (topic: T.HelpTopic) => get<T.HelpEntry>(`help/${topic}`),

  locate: (source: T.Source) => post<T.RepoDraft>('setup/locate', source),
  examine: (plan: T.Plan, signal: AbortSignal) =>
    call<T.Findings>('POST', '/api/setup/examine', plan, signal),
  trial: (plan: T.Plan, signal: AbortSignal) => send('POST', '/api/setup/trial', plan, signal),
  agents: (own: { command?: string } = {}) => get<T.AgentFinding[]>('setup/agents', own),
  firstTask: (idea: T.TaskIdea) => post<T.FirstTask>('setup/first-task', idea),
  finishSetup: (plan: T.Plan) => post('setup/finish', plan),
  startDemo: () => post('demo'),
  stopDemo: () => call('DELETE', '/api/demo'),
};

/** `path` is dotted, with numbers for indexes in a list. */
export function edit(path: string, value: T.JsonValue): T.Edit {
  return { path: path.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part)), value };
}
