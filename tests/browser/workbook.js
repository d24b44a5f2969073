// The least that makes an xlsx file.

import { strToU8, zipSync } from "fflate";

const SCHEMAS = "http://schemas.openxmlformats.org";
const SHEET_SCHEMA = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;

const each = (items, write) => items.map((item, index) => write(item, index + 1)).join("");
const cell = (text) => `<c t="inlineStr"><is><t>${text.replaceAll("&", "&amp;")}</t></is></c>`;
const row = (cells, number) => `<row r="${number}">${each(cells, cell)}</row>`;

function relations(type, targets) {
  const relation = (target, id) => `<Relationship Id="r${id}" Type="${RELATIONS}/${type}" Target="${target}"/>`;
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${each(targets, relation)}</Relationships>`;
}

/** `sheets` has each sheet's rows of texts, under its name. */
export function workbook(sheets) {
  const names = Object.keys(sheets);
  const path = (name) => `worksheets/${name}.xml`;
  const list = each(names, (name, id) => `<sheet name="${name}" sheetId="${id}" r:id="r${id}"/>`);
  const sheet = (name) => `<worksheet ${SHEET_SCHEMA}><sheetData>${each(sheets[name], row)}</sheetData></worksheet>`;
  const files = [
    ["[Content_Types].xml", `<Types xmlns="${SCHEMAS}/package/2006/content-types"/>`],
    ["_rels/.rels", relations("officeDocument", ["xl/workbook.xml"])],
    ["xl/_rels/workbook.xml.rels", relations("worksheet", names.map(path))],
    ["xl/workbook.xml", `<workbook ${SHEET_SCHEMA} xmlns:r="${RELATIONS}"><sheets>${list}</sheets></workbook>`],
    ...names.map((name) => [`xl/${path(name)}`, sheet(name)]),
  ];
  return zipSync(Object.fromEntries(files.map(([name, xml]) => [name, strToU8(xml)])));
}
