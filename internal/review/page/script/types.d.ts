// The page's data, as the packages review, changes and decision write it.

export type Change = { group: string; variant: string; isSwap?: boolean; title?: string; from?: string; to?: string; setting?: string };
export type Part = { same?: string; removed?: string[]; added?: string[]; changes?: Change[] };
export type Hunk = { old: number; new: number; parts: Part[] };
export type FileDiff = { path: string; hunks: Hunk[] };

export type Location = [repo: number, file: number, places: number];
export type Variant = { key: string; files: Location[] };
export type Group = { key: string; isNew?: boolean; isLayout?: boolean; repos: number[]; places: number; variantCount: number; variants: Variant[] };
export type Found = { repos: number[]; groups: Group[]; isCut: boolean };

export type Subject = { repository?: string; base?: string; digest?: string };
export type Repository = {
  name: string;
  status: string;
  subject?: Subject;
  novelty?: "new" | "different" | "turned down before";
  warnings?: { kind: string; detail: string }[];
  notes?: string[];
  pullRequest?: string;
  failure?: string;
  files: number;
  removed: number;
  added: number;
};
export type Cause = { code: string; outputs: number[][] };
export type Overview = {
  warnings: string[];
  next?: string;
  takeIn?: string;
  repos: Repository[];
  causes: Cause[];
  groups: number;
  novelGroups: number;
  pageSize: number;
};

export type Kind = "approved" | "turned_down" | "turned_down_with_all" | "let_through";
export type Decision = Subject & {
  decision: Kind;
  takenBack?: boolean;
  change?: string;
  title?: string;
  list?: string;
  at?: string;
  despite?: string[];
  seen?: string[];
  in?: string[];
};
export type Standing = { exists: boolean; decisions: Decision[] };

export type Saved = { results: { index: number; status: string }[]; seen?: string[] };
export type SavedForm = { reportSchema: string; reviewSchema: string; command: string; saved: Saved[] };

/** Where the page gets its data, and keeps its decisions. */
export type Source = {
  overview: Overview;
  piece(name: string): Promise<unknown>;
  /** The query is in lower case. */
  search(query: string, signal: AbortSignal): Promise<Found>;
  /** Gives the decisions now, and whenever they change. */
  follow(take: (standing: Standing) => void): Promise<void>;
  keep(decisions: Decision[]): Promise<void>;
  /** The file of a server's decisions. */
  keptIn?: string;
  /** Only the single file has this. */
  savedForm?: SavedForm;
};

export type List = { size: number; draw(into: HTMLElement): Promise<void> };
