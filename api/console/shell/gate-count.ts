import { createContext } from 'react';

/** This is how many gates wait for an answer, once that is known. The frame keeps it current for every page. */
export const GateCount = createContext<number | undefined>(undefined);
