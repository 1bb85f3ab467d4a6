import { CSPProvider } from '@base-ui/react/csp-provider';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { BrowserRouter, Route, Routes } from 'react-router';
import { keepToken } from './api.ts';
import { JobPage } from './job/page.tsx';
import { JobsPage } from './jobs/page.tsx';
import { Problem } from './parts/loaded.tsx';
import { queryClient } from './queries.ts';
import { RunPage } from './run/page.tsx';
import { Shell } from './shell.tsx';

keepToken();

createRoot(document.body.appendChild(document.createElement('div'))).render(
  <CSPProvider disableStyleElements>
    <QueryClientProvider client={queryClient}>
      {/* Fields take their text from the address, so it must change as they are typed in. */}
      <BrowserRouter useTransitions={false}>
        <Routes>
          <Route element={<Shell />}>
            <Route index element={<JobsPage />} />
            <Route path="jobs/:job" element={<JobPage />} />
            <Route path="runs/:run" element={<RunPage />} />
            <Route path="*" element={<Problem error={new Error('There is no such page.')} />} />
          </Route>
        </Routes>
      </BrowserRouter>
    </QueryClientProvider>
  </CSPProvider>,
);
