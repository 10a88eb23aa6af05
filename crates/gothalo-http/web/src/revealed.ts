/** Characters that reorder or hide the text around them, and could make a command read as another. */
const UNSEEN = /[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;

export const revealed = (text: string) => text.replace(UNSEEN, (it) => `<U+${it.charCodeAt(0).toString(16)}>`);
