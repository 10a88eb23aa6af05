export interface Product {
  name: string;
  cents: number;
}

export function search(products: Product[], words: string): Product[] {
  return products.filter((product) => new RegExp(words, "i").test(product.name));
}
