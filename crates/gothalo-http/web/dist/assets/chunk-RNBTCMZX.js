var t=/[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g,r=e=>e.replace(t,u=>`<U+${u.charCodeAt(0).toString(16)}>`);export{r as a};
