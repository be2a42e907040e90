import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { until } from '../../support/index.mjs';
import { act } from './act.mjs';
import { findControl, pickOption, reach, typeInto } from './controls.mjs';

export const POPUP_TITLE = 'Postern approval';

/**
 * One window of the app. WebDriver's own pointer and keyboard lose input now and then, so a control is found and used
 * in one step inside the page, and real input comes from the X server.
 * A target is an accessible name, `{ name, within: CSS }` or `{ css }`. An effect is text to see, or an async check.
 */
export class Page {
  #session;

  constructor(desktop, session, title) {
    this.desktop = desktop;
    this.title = title;
    this.#session = session;
  }

  /** The approval popup. It need not be open yet, and may close and open again. */
  get popup() {
    return new Page(this.desktop, this.#session, POPUP_TITLE);
  }

  async #run(script, args = []) {
    const { open } = await until(async () => ({ open: await this.#session.select(this.title) }), 'WebDriver to answer');
    if (!open) throw new Error(`"${this.title}" is not open`);
    return this.#session.run(script, args);
  }

  /** Runs a function in the page, once, and returns its (awaited) result. */
  evaluate(script, ...args) {
    return this.#run(`return (${script})(...arguments)`, args);
  }

  /** Waits until a function returns something truthy in the page. */
  waitFor(script, ...args) {
    return until(() => this.evaluate(script, ...args), `${script} with ${JSON.stringify(args)}`);
  }

  text() {
    return this.#run('return document.body.innerText');
  }

  /** Waits until the page shows this text, or text that matches. */
  async see(wanted) {
    await this.#explained(until(() => this.#shows(wanted), `"${wanted}"`));
  }

  async #shows(effect) {
    if (typeof effect === 'function') return effect();
    const text = await this.text();
    return typeof effect === 'string' ? text.includes(effect) : effect.test(text);
  }

  async #explained(waiting) {
    try {
      return await waiting;
    } catch (cause) {
      throw new Error(`${cause.message}\n"${this.title}" shows:\n${await this.text().catch(String)}`, { cause });
    }
  }

  /** Whether a control is there and enabled. */
  has(target) {
    return this.#run(`return Boolean((${findControl})(arguments[0]))`, [target]);
  }

  #withControl(target, use, argument) {
    const script = `const control = (${findControl})(arguments[0]);
      if (!control) throw new Error('There is no such control, or it is disabled');
      return (${use})(control, arguments[1]);`;
    return this.#run(script, [target, argument]);
  }

  #act(action, effect, what) {
    if (!effect) return this.#explained(until(action, what));
    return this.#explained(act(action, () => this.#shows(effect), `${what} to show ${effect}`));
  }

  /** Clicks a control once it is usable, and waits for `effect`, if given. */
  click(target, effect) {
    return this.#act(() => this.#withControl(target, reach, true), effect, `a click on ${JSON.stringify(target)}`);
  }

  /** Like `click`, with the X server's pointer, which stays there. */
  clickWithMouse(target, effect) {
    const action = async () => {
      const at = await this.#withControl(target, reach, false);
      const window = await this.desktop.window(this.title);
      await this.desktop.run('xdotool', 'mousemove', '--window', window, ...at, 'click', 1);
    };
    return this.#act(action, effect, `a mouse click on ${JSON.stringify(target)}`);
  }

  /** Replaces the text of a field. */
  fill(target, text) {
    const what = `${JSON.stringify(target)} to hold "${text}"`;
    return this.#explained(until(() => this.#withControl(target, typeInto, text), what));
  }

  /** Picks the option of a `<select>` that has this label or value. */
  choose(target, option) {
    const what = `${JSON.stringify(target)} to offer "${option}"`;
    return this.#explained(until(() => this.#withControl(target, pickOption, option), what));
  }

  /** Hands the page's file input a file, as the system's chooser would. */
  chooseFile(name, text) {
    const choose = (fileName, content) => {
      const chosen = new DataTransfer();
      chosen.items.add(new File([content], fileName));
      const input = document.querySelector('input[type=file]');
      input.files = chosen.files;
      input.dispatchEvent(new Event('change', { bubbles: true }));
    };
    return this.evaluate(choose, name, text);
  }

  /** Goes to a route of the main window. */
  async go(route, effect) {
    await this.waitFor((hash) => Object.assign(location, { hash }), route);
    if (effect) await this.see(effect);
  }

  /** Calls a command of the app as the page's own code would: `{ value }` or `{ error }`. */
  invoke(command, args = {}) {
    const call = (name, payload) =>
      window.__TAURI_INTERNALS__.invoke(name, payload).then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
    return this.evaluate(call, command, args);
  }

  async resize(width, height) {
    await until(async () => {
      await this.desktop.run('xdotool', 'windowsize', await this.desktop.window(this.title), width, height);
      return this.evaluate((w, h) => innerWidth === w && innerHeight === h, width, height);
    }, `a window of ${width} by ${height}`);
  }

  /** Fails on any serious or critical finding of axe. */
  async assertAccessible() {
    if (!(await this.evaluate(() => 'axe' in window))) {
      await this.#run(readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8'));
      // Colours are judged at rest, never halfway through a transition.
      const atRest = '*, ::before, ::after { transition: none !important; animation-duration: 0s !important }';
      await this.evaluate((css) => document.head.insertAdjacentHTML('beforeend', `<style>${css}</style>`), atRest);
    }
    const check = () =>
      this.evaluate(async () => {
        const { violations } = await window.axe.run(document, { resultTypes: ['violations'] });
        return violations
          .filter(({ impact }) => impact === 'serious' || impact === 'critical')
          .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
      });
    // axe misjudges a page that changes under it. A real finding is there the second time too.
    if ((await check()).length > 0) assert.deepEqual(await check(), []);
  }
}
