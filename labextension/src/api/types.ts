// Names for the replies of the REST API. `npm run schema` makes schema.ts from docs/openapi.yaml.

import { components, paths } from './schema';

type Schemas = components['schemas'];

export type IAllowance = Schemas['Allowance'];
export type ICacheItem = Schemas['CacheItem'];
export type ICaches = Schemas['Caches'];
export type ICleanedItem = Schemas['CleanedItem'];
export type ICleanProgress = Schemas['CleanProgress'];
export type IComponent = Schemas['Component'];
export type ICost = Schemas['Cost'];
export type IDiagnosis = Schemas['Diagnosis'];
export type IDiskEntry = Schemas['DiskEntry'];
export type IDiskLimit = Schemas['DiskLimit'];
export type IDiskLists = Schemas['DiskLists'];
export type IFinding = Schemas['Finding'];
export type IGpu = Schemas['Gpu'];
export type IGpuProcess = Schemas['GpuProcess'];
export type IGpuSlice = Schemas['GpuSlice'];
export type IGpuStatus = Schemas['GpuStatus'];
export type IHeldFile = Schemas['HeldFile'];
export type IHistory = Schemas['History'];
export type IIdleness = Schemas['Idleness'];
export type IMapNode = Schemas['MapNode'];
export type IScanProgress = Schemas['ScanProgress'];
export type ISlurmJob = Schemas['SlurmJob'];
export type ITrash = Schemas['Trash'];
export type ITrashItem = Schemas['TrashItem'];
export type IVersions = Schemas['Versions'];
export type IWorkspace = Schemas['Workspace'];
export type ICleanResult = Schemas['Clean'];
export type IRestoreResult = Schemas['Restore'];
export type IGpuSeries = Schemas['GpuHistory']['gpus'][number];

/** The schema allows every kind of progress and result. A route gives one of each. */
export interface IJob<Progress, Result> extends Omit<
  Schemas['Job'],
  'progress' | 'result'
> {
  progress: Progress | null;
  result: Result | null;
}

export type ScanJob = IJob<IScanProgress, IScanProgress>;
export type CleanJob = IJob<ICleanProgress, ICleanResult>;
export type RestoreJob = IJob<never, IRestoreResult>;
export type DeepJob = IJob<string, IDiagnosis>;

export interface IDisk extends Omit<Schemas['Disk'], 'scan'> {
  scan: ScanJob | null;
}

export type ITrashQuery = NonNullable<
  paths['/trash']['get']['parameters']['query']
>;
export type ReleaseRequest =
  paths['/releases']['post']['requestBody']['content']['application/json'];
