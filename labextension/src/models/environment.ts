import { Client, Refusal } from '../api/client';
import { DeepJob, IDiagnosis, IVersions } from '../api/types';
import { IFrontKernel } from './jupyter';
import { messageOf, Reading } from './reading';

/** A cell may have installed or loaded something, but each look costs the server a process. */
const AFTER_WORK_MS = 30_000;
const NOT_INSPECTABLE = [400, 403, 404, 501];

/** Either the facts, or why there can be none. */
export type Examination =
  { versions: IVersions; diagnosis: IDiagnosis } | { refusal: string };

/** The stack of one kernel, or without one of the server. */
export class Environment {
  readonly examination: Reading<Examination>;
  deepCheck: DeepJob | null = null;
  deepFailure: string | null = null;
  private askedAt = 0;

  constructor(
    private readonly client: Client,
    public kernel: IFrontKernel | null,
    private readonly onChange: () => void
  ) {
    this.examination = new Reading(() => this.examine(), onChange);
  }

  /** A deep check's findings include the ordinary ones. */
  get diagnosis(): IDiagnosis | null {
    const { value } = this.examination;
    return (
      this.deepCheck?.result ??
      (value && 'diagnosis' in value ? value.diagnosis : null)
    );
  }

  isOf(kernel: IFrontKernel | null): boolean {
    return (
      kernel?.id === this.kernel?.id &&
      kernel?.startedAt === this.kernel?.startedAt
    );
  }

  async catchUp(kernel: IFrontKernel | null): Promise<void> {
    const isRenamed = kernel?.name !== this.kernel?.name;
    this.kernel = kernel;
    const hasWorked = (kernel?.workedAt ?? 0) > this.askedAt;
    if (
      !this.askedAt ||
      this.examination.error ||
      (hasWorked && Date.now() - this.askedAt > AFTER_WORK_MS)
    ) {
      await this.examination.refresh();
    } else if (isRenamed) {
      this.onChange();
    }
  }

  lookAgain(): Promise<void> {
    if (this.deepCheck?.state !== 'running') {
      this.deepCheck = this.deepFailure = null;
    }
    return this.examination.refresh();
  }

  async checkDeeply(): Promise<void> {
    try {
      await this.client.follow(
        await this.client.checkDeeply(this.kernel?.id),
        job => {
          this.deepCheck = job;
          this.deepFailure = job.message;
          this.onChange();
        }
      );
    } catch (failure) {
      this.deepCheck = null;
      this.deepFailure = messageOf(failure);
      this.onChange();
    }
  }

  async cancel(): Promise<void> {
    if (this.deepCheck) {
      // If this fails, so will the polling of the job, which says why.
      await this.client.cancel(this.deepCheck).catch(() => undefined);
    }
  }

  async report(): Promise<string> {
    return (await this.client.report(this.kernel?.id)).markdown;
  }

  explain(text: string, kernel = this.kernel?.id): Promise<IDiagnosis> {
    return this.client.explain(text, kernel);
  }

  private async examine(): Promise<Examination> {
    this.askedAt = Date.now();
    const id = this.kernel?.id;
    try {
      const [versions, diagnosis] = await Promise.all([
        this.client.versions(id),
        this.client.findings(id)
      ]);
      return { versions, diagnosis };
    } catch (failure) {
      if (
        id &&
        failure instanceof Refusal &&
        NOT_INSPECTABLE.includes(failure.status)
      ) {
        return { refusal: failure.message };
      }
      throw failure;
    }
  }
}
