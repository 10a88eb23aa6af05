export interface Session {
  customer: string;
  expires: number;
}

export interface Form {
  email: string;
  password: string;
  next?: string;
}

export type Check = (email: string, password: string) => Promise<boolean>;

const HOUR: number = 60 * 60 * 1000;

/** Opens a session, if the password is right. */
export async function logIn(form: Form, check: Check): Promise<Session> {
  const email = form.email.trim();
  if (!(await check(email, form.password))) {
    throw new Error("Wrong email or password");
  }
  return { customer: email, expires: Date.now() + 12 * HOUR };
}

export function isOpen(session: Session): boolean {
  return session.expires > Date.now();
}

export function renew(session: Session): Session {
  return { ...session, expires: Date.now() + 12 * HOUR };
}

export function logOut(session: Session): Session {
  return { ...session, expires: 0 };
}

/** Where the customer goes after logging in. */
export function destination(form: Form): string {
  return "/";
}

export function greeting(session: Session): string {
  const [name] = session.customer.split("@");
  return `Welcome back, ${name}`;
}

export function minutesLeft(session: Session): number {
  return Math.max(0, Math.floor((session.expires - Date.now()) / 60_000));
}
