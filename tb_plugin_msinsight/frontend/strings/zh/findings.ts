import type * as en from "../en";

export const findings: typeof en.findings = {
  title: "诊断",
  severities: { error: "错误", warning: "警告", note: "提示" },
  show: "查看",
};
