import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';
import { TranslationBundle } from '@jupyterlab/translation';

import {
  CleanJob,
  DeepJob,
  IAllowance,
  ICaches,
  IDiagnosis,
  IDisk,
  IDiskLimit,
  IDiskLists,
  IGpuSeries,
  IGpuStatus,
  IHistory,
  IJob,
  IMapNode,
  ITrash,
  ITrashQuery,
  IVersions,
  IWorkspace,
  ReleaseRequest,
  RestoreJob,
  ScanJob
} from './types';

const JOB_POLL_MS = 200;

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number
  ) {
    super(message);
  }
}

export function pause(): Promise<void> {
  return new Promise(resolve => setTimeout(resolve, JOB_POLL_MS));
}

/** The REST API. Every failure is an Error whose message can be shown. */
export class Client {
  constructor(
    private readonly settings: ServerConnection.ISettings,
    private readonly trans: TranslationBundle
  ) {}

  workspace(): Promise<IWorkspace> {
    return this.request('GET', 'workspace');
  }

  disk(path: string, offset: number, limit: number): Promise<IDisk> {
    const query = `path=${encodePath(path)}&offset=${offset}&limit=${limit}`;
    return this.request('GET', `disk?${query}`);
  }

  /** At once: if the folder's files take a while to look up, only what the scan knows of it. */
  diskOutline(path: string, limit: number): Promise<IDisk> {
    const query = `path=${encodePath(path)}&limit=${limit}&outline=true`;
    return this.request('GET', `disk?${query}`);
  }

  diskMap(path: string): Promise<IMapNode> {
    return this.request('GET', `disk-map?path=${encodePath(path)}`);
  }

  diskLists(path: string, days: number): Promise<IDiskLists> {
    const query = `path=${encodePath(path)}&days=${days}`;
    return this.request('GET', `disk-lists?${query}`);
  }

  scan(path: string, quick: boolean): Promise<ScanJob> {
    return this.request('POST', 'scans', { path, quick });
  }

  caches(): Promise<ICaches> {
    return this.request('GET', 'caches');
  }

  trash(query: ITrashQuery): Promise<ITrash> {
    const given = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${value}`
    );
    return this.request('GET', `trash?${given.join('&')}`);
  }

  restore(ids: string[]): Promise<RestoreJob> {
    return this.request('POST', 'restorations', { ids });
  }

  /** Without `id` a preview, which gives the id. */
  deleteOwn(path: string, id?: string): Promise<CleanJob> {
    return this.request('POST', 'deletions', { path, id });
  }

  history(limit: number): Promise<IHistory> {
    return this.request('GET', `history?limit=${limit}`);
  }

  clean(ids: string[], confirm: boolean): Promise<CleanJob> {
    return this.request('POST', 'cleanups', { ids, confirm });
  }

  private job<Job extends IJob<unknown, unknown>>(job: Job): Promise<Job> {
    return this.request('GET', `jobs/${job.id}`);
  }

  /** Follows a job to its end. */
  async follow<Job extends IJob<unknown, unknown>>(
    job: Job,
    onNews: (job: Job) => void
  ): Promise<void> {
    for (onNews(job); job.state === 'running'; onNews(job)) {
      await pause();
      job = await this.job(job);
    }
  }

  cancel<Job extends IJob<unknown, unknown>>(job: Job): Promise<Job> {
    return this.request('DELETE', `jobs/${job.id}`);
  }

  limit(): Promise<IDiskLimit> {
    return this.request('GET', 'limit');
  }

  gpus(kernel = ''): Promise<IGpuStatus> {
    return this.request('GET', `gpu?kernel=${kernel}`);
  }

  gpuHistory(): Promise<{ gpus: IGpuSeries[] }> {
    return this.request('GET', 'gpu-history');
  }

  release(request: ReleaseRequest): Promise<unknown> {
    return this.request('POST', 'releases', request);
  }

  allowance(): Promise<IAllowance> {
    return this.request('GET', 'allowance');
  }

  snooze(minutes: number): Promise<unknown> {
    return this.request('POST', 'snoozes', { minutes });
  }

  versions(kernel = ''): Promise<IVersions> {
    return this.request('GET', `versions?kernel=${kernel}`);
  }

  findings(kernel = ''): Promise<IDiagnosis> {
    return this.request('GET', `findings?kernel=${kernel}`);
  }

  report(kernel = ''): Promise<{ markdown: string }> {
    return this.request('GET', `report?kernel=${kernel}`);
  }

  checkDeeply(kernel?: string): Promise<DeepJob> {
    return this.request('POST', 'deep-checks', { kernel });
  }

  explain(text: string, kernel?: string): Promise<IDiagnosis> {
    return this.request('POST', 'explain', { text, kernel });
  }

  private async request<T>(
    method: string,
    route: string,
    body?: object
  ): Promise<T> {
    const url = `${URLExt.join(this.settings.baseUrl, 'gpuws/v1')}/${route}`;
    const init = { method, body: body && JSON.stringify(body) };
    let response: Response;
    try {
      response = await ServerConnection.makeRequest(url, init, this.settings);
    } catch {
      throw new Error(this.trans.__('The Jupyter server is not answering.'));
    }
    const reply: unknown = await response.json().catch(() => null);
    if (response.ok && reply) {
      return reply as T;
    }
    const message = (reply as { message?: string } | null)?.message;
    throw new Refusal(
      message || this.describe(response.status),
      response.status
    );
  }

  private describe(status: number): string {
    if (status === 404) {
      return this.trans.__(
        'The server extension is not running. If jupyter-gpuws was just installed, restart the Jupyter server.'
      );
    }
    return this.trans.__('The server answered with status %1.', status);
  }
}

/** A byte of a name that is not UTF-8 arrives as a lone surrogate, and goes back as that byte. */
function encodePath(path: string): string {
  return Array.from(path, character => {
    const code = character.codePointAt(0) ?? 0;
    return code >= 0xdc80 && code <= 0xdcff
      ? `%${(code - 0xdc00).toString(16)}`
      : encodeURIComponent(character);
  }).join('');
}
