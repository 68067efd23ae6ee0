/** An entry of the option `notify`. */
export interface Receiver {
  on: readonly ('gate' | 'failure')[];
  urlEnv: string;
  format: 'slack' | 'json';
}
