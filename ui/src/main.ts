/** The entry point: loads the styles and mounts the app. */

import { mount } from 'svelte';

import App from './App.svelte';
import { guardClicks } from './lib/clickGuard';
import './styles/tokens.css';
import './styles/base.css';
import './styles/layout.css';

guardClicks();
mount(App, { target: document.body });
