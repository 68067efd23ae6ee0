import '@fontsource-variable/inter/wght.css';
import './styles/tokens.css';
import './styles/base.css';
import './styles/controls.css';
import './styles/surfaces.css';
import './styles/table.css';
import './styles/page.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { leaveCallbackAddress, takeTokenFromAddress } from './client/session.ts';
import { App } from './shell/app.tsx';

leaveCallbackAddress();
takeTokenFromAddress();
addEventListener('hashchange', takeTokenFromAddress);

createRoot(document.getElementById('console') as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
