/** The pages that the sidebar lists and the keyboard shortcuts open. */

import {
  CalendarClock,
  ChartColumn,
  Columns3,
  History,
  LifeBuoy,
  ListOrdered,
  Repeat,
  Settings,
  Sunrise,
  Users,
} from '@lucide/svelte';

/** A page's shortcut is G and then its `key`. */
export const PAGES = [
  { path: '/', name: 'Report', icon: Sunrise, key: 'r' },
  { path: '/queue', name: 'Queue', icon: ListOrdered, key: 'q' },
  { path: '/board', name: 'Board', icon: Columns3, key: 'b' },
  { path: '/team', name: 'Team', icon: Users, key: 't' },
  { path: '/automations', name: 'Automations', icon: Repeat, key: 'a' },
  { path: '/runs', name: 'History', icon: History, key: 'h' },
  { path: '/outcomes', name: 'Outcomes', icon: ChartColumn, key: 'c' },
  { path: '/hours', name: 'Hours', icon: CalendarClock, key: 'o' },
  { path: '/settings', name: 'Settings', icon: Settings, key: 's' },
  { path: '/help', name: 'Help', icon: LifeBuoy, key: 'm' },
];
