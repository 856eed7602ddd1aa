/** Keeps this tab's API token, and whether the tab shows the demo. */

const TOKEN = 'token';
const DEMO = 'demo';

/** Who is asking, and about which worker. It lasts as long as the tab. */
class Session {
  token = $state(sessionStorage.getItem(TOKEN));
  isDemo = $state(sessionStorage.getItem(DEMO) !== null);

  signIn(token: string): void {
    sessionStorage.setItem(TOKEN, token);
    this.token = token;
  }

  setDemo(isDemo: boolean): void {
    if (isDemo) sessionStorage.setItem(DEMO, '');
    else sessionStorage.removeItem(DEMO);
    this.isDemo = isDemo;
  }
}

export const session = new Session();
