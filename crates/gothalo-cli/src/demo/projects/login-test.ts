import { equal } from "node:assert/strict";
import { destination, type Form } from "../src/login";

const form: Form = { email: "customer@example.com", password: "made-up" };

equal(destination({ ...form, next: "/basket" }), "/basket");
equal(destination({ ...form, next: "//example.com" }), "/");
