/** One thing that saving a template would do besides making a version, and that its author may not expect. */
export interface SaveEffect {
  code:
    | 'schedule-stops'
    | 'schedule-stays-off'
    | 'webhook-removed'
    | 'trigger-removed'
    | 'turns-off'
    | 'turns-on'
    | 'file-owned';
  message: string;
}

export interface SavePreview {
  /** This is the version that is stored now, or 0 if there is no such template. Pass it as `ifVersion` when saving. */
  storedVersion: number;
  effects: SaveEffect[];
}
