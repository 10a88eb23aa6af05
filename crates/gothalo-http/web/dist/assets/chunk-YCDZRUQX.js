var n=(t,o)=>`${t.toLocaleString()} ${o}${t===1?"":"s"}`;export{n as a};
