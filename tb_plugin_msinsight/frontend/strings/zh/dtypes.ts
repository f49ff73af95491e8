import type * as en from "../en/dtypes";

export const dtypes: typeof en.dtypes = {
  title: "类型",
  table: "算子精度",
  search: "名称、类型或数据类型",
  show: "显示",
  marks: { all: "全部", reduced: "已降精度", narrows: "输出位宽更窄", dynamic: "动态形状" },
  columns: { name: "算子", inputs: "输入", outputs: "输出", flag: "标志", reduced: "降精度" },
  yes: "是",
  no: "否",
  csv: "下载 CSV",
  hint: "找不到所需数据类型的内核时，MindSpore 会给算子设置 precision_flag。",
  none: "没有匹配的算子。",
  dynamic: "动态形状",
};
