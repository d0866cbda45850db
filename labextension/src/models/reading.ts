/** One thing that is fetched from the server: its last value, and why the last try failed. */
export class Reading<T> {
  value: T | null = null;
  error: string | null = null;
  private asked = 0;
  private answered = 0;

  constructor(
    private readonly fetch: () => Promise<T>,
    protected readonly onChange: () => void
  ) {}

  /** Never rejects. A reply that a later one has overtaken is dropped. */
  async refresh(): Promise<void> {
    const turn = ++this.asked;
    let value = this.value;
    let error = null;
    try {
      value = await this.fetch();
    } catch (failure) {
      error = messageOf(failure);
    }
    if (turn > this.answered) {
      this.answered = turn;
      this.value = error === null ? value : this.value;
      this.error = error;
      this.onChange();
    }
  }
}

export function messageOf(failure: unknown): string {
  return failure instanceof Error ? failure.message : String(failure);
}
