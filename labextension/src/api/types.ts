// The replies of the REST API, as docs/openapi.yaml describes them. Unknown is null.

export interface IProblem {
  path: string;
  reason: string;
}

export interface IWorkspace {
  home: string;
  roots: string[];
  read_only: boolean;
  problems: string[];
  server_root: string;
  shows_hidden: boolean;
  disk_full: { path: string; reason: 'bytes' | 'inodes' | 'quota' } | null;
}

export interface IJob<Progress, Result> {
  id: string;
  state: 'running' | 'done' | 'failed' | 'cancelled';
  progress: Progress | null;
  result: Result | null;
  message: string | null;
}

export interface IScanProgress {
  bytes: number;
  files: number;
}

export type ScanJob = IJob<IScanProgress, IScanProgress>;

export interface IDiskEntry {
  name: string;
  kind: 'directory' | 'file' | 'symlink' | 'mount' | 'other';
  hidden: boolean;
  bytes: number | null;
  files: number | null;
  note: string | null;
}

export interface IDiskLimit {
  source: string;
  scope: 'user' | 'group' | 'project' | 'folder' | null;
  bytes_percent: number | null;
  files_percent: number | null;
  soft_limit_bytes: number | null;
  soft_limit_files: number | null;
  grace_ends_at: number | null;
  grace_expired: boolean;
  used_bytes: number | null;
  limit_bytes: number | null;
  free_bytes: number | null;
  used_files: number | null;
  limit_files: number | null;
  reason: string | null;
}

export interface IDisk {
  path: string;
  bytes: number | null;
  hidden_bytes: number | null;
  files: number | null;
  complete: boolean;
  scanned_at: number;
  approximate: boolean;
  children: IDiskEntry[];
  child_count: number;
  problems: IProblem[];
  problem_count: number;
  mounts: string[];
  limit: IDiskLimit;
  scan: ScanJob | null;
}

export interface IDiskLists {
  largest_files: { path: string; bytes: number; modified_at: number }[];
  most_files: { path: string; files: number; bytes: number }[];
  grown: { path: string; bytes: number; grown_bytes: number }[];
  grown_since: number | null;
}

export interface IMapNode {
  name: string;
  kind: IDiskEntry['kind'];
  bytes: number | null;
  files: number | null;
  environment: boolean;
  children: IMapNode[];
}

export type Risk = 'safe' | 'redownload' | 'irreversible' | 'keep';

export interface ICacheItem {
  id: string;
  tool: string;
  title: string;
  path: string;
  risk: Risk;
  group: 'trash' | 'cache' | 'model' | 'package' | 'environment' | 'other';
  note: string;
  bytes: number | null;
  files: number | null;
  freeable_bytes: number;
  blocked: string | null;
  kept: IProblem[];
  kept_count: number;
  uncounted: string | null;
  last_used_at: number | null;
  parts: { name: string; bytes: number; command: string | null }[];
}

export interface IHeldFile {
  path: string;
  bytes: number;
  holder: string;
}

export interface ICaches {
  items: ICacheItem[];
  complete: boolean;
  counted_at: number;
  held: IHeldFile[];
}

export interface ITrashItem {
  id: string;
  name: string;
  original_path: string | null;
  deleted_at: number | null;
  bytes: number | null;
  blocked: string | null;
}

/** Ages are in days. */
export interface ITrashQuery {
  limit: number;
  offset?: number;
  older_than?: number;
  newer_than?: number;
}

export interface ITrash {
  bytes: number | null;
  item_count: number;
  items: ITrashItem[];
  ids: string[];
  oldest_at: number | null;
  newest_at: number | null;
  largest: ITrashItem | null;
  problems: IProblem[];
  complete: boolean;
}

export interface ICleanedItem {
  id: string;
  status: 'planned' | 'cleaned' | 'partial' | 'skipped' | 'failed';
  freed_bytes: number;
  reason: string | null;
  title: string | null;
  files: number | null;
}

export interface ICleanResult {
  freed_bytes: number;
  items: ICleanedItem[];
}

export interface ICleanProgress {
  title: string;
  freed_bytes: number;
}

export type CleanJob = IJob<ICleanProgress, ICleanResult>;

export interface IRestoreResult {
  items: {
    id: string;
    status: 'restored' | 'skipped' | 'failed';
    path: string | null;
    reason: string | null;
  }[];
}

export type RestoreJob = IJob<never, IRestoreResult>;

export interface IHistoryItem {
  at: number;
  action: string;
  title: string;
  path: string;
  freed_bytes: number;
  names: string[];
}

export interface IHistory {
  items: IHistoryItem[];
}

export interface IGpuProcess {
  pid: number;
  name: string | null;
  memory_bytes: number | null;
  kernel_id: string | null;
  notebook: string | null;
  owner:
    | 'notebook'
    | 'console'
    | 'kernel'
    | 'terminal'
    | 'server'
    | 'user'
    | 'other-user'
    | 'unattributed';
  terminal: string | null;
  idle_seconds: number | null;
  command: string | null;
  started_at: number | null;
  orphaned: boolean;
  only_open: boolean;
  slice_index: number | null;
}

export interface IGpuSlice {
  index: number;
  uuid: string | null;
  name: string | null;
  visible: boolean | null;
  memory_used_bytes: number | null;
  memory_total_bytes: number | null;
}

export interface IGpu extends IGpuSlice {
  cuda_index: number | null;
  utilization_percent: number | null;
  temperature_celsius: number | null;
  power_watts: number | null;
  unified_memory: boolean;
  problem: string | null;
  warnings: string[];
  slices: IGpuSlice[];
  processes: IGpuProcess[];
}

export interface IGpuSeries {
  index: number;
  uuid: string | null;
  at: number[];
  utilization_percent: (number | null)[];
  memory_used_bytes: (number | null)[];
}

export type ReleaseRequest =
  | { action: 'stop' | 'restart'; kernel_id: string }
  | { action: 'end'; pid: number; started_at: number };

export interface IGpuStatus {
  state:
    | 'ok'
    | 'no-driver'
    | 'no-device'
    | 'driver-mismatch'
    | 'unresponsive'
    | 'error';
  reason: string | null;
  driver_version: string | null;
  cuda_version: string | null;
  gpus: IGpu[];
  sampled_at: number;
  notes: string[];
}

export interface IComponent {
  name: string;
  version: string | null;
  path: string | null;
  source: string | null;
  detail: string | null;
  loaded: boolean | null;
}

export interface IVersions {
  python: string;
  executable: string;
  components: IComponent[];
  problems: string[];
  libraries: { name: string; version: string | null; path: string }[];
  modules: string[];
}

export interface IFinding {
  code: string;
  severity: 'error' | 'warning' | 'info';
  title: string;
  evidence: string;
  fix: string;
  command: string | null;
}

export interface IDiagnosis {
  findings: IFinding[];
  problems: string[];
}

export type DeepJob = IJob<string, IDiagnosis>;

export interface ICost {
  currency: string;
  storage_monthly_price: number | null;
  running_seconds: number | null;
  running_cost: number | null;
  idle_seconds: number | null;
  idle_cost: number | null;
  storage_bytes: number | null;
  storage_monthly_cost: number | null;
}

export interface IIdleness {
  seconds: number | null;
  too_long: boolean;
  holders: string[];
  action: 'stop-kernels' | 'stop-server' | 'command' | null;
  action_in_seconds: number | null;
}

export interface ISlurmJob {
  id: string;
  gpu_count: number;
  node_gpus: string[];
  ends_at: number | null;
  unlimited: boolean;
}

export interface IAllowance {
  now: number;
  cost: ICost;
  idle: IIdleness;
  job: ISlurmJob | null;
}
