function r(n){return null}export{r as Terminal};
