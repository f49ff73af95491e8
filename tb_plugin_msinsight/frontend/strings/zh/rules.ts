import type * as en from "../en/rules";
import { count } from "./count";

export const attention: typeof en.attention = {
  title: "需要关注",
  allClear: "没有需要关注的问题",
  checked: (runs) => `${count(runs)} 个作业均无错误或警告。`,
  checking: "正在检查作业…",
  inRuns: (troubled, runs) => `涉及 ${count(runs)} 个作业中的 ${count(troubled)} 个`,
  unlisted: (n) => `（另有 ${count(n)} 条较轻的诊断未列出，msinsight check 可列出全部。）`,
  counts: {
    error: (n) => `${count(n)} 个错误`,
    warning: (n) => `${count(n)} 个警告`,
    note: (n) => `${count(n)} 条提示`,
  },
  more: (next, left) =>
    next === left
      ? `显示其余 ${count(left)} 条`
      : `再显示 ${count(next)} 条（还有 ${count(left)} 条）`,
};

export const rules: typeof en.rules = {
  close: "关闭",
  roles: "标签含义",
  rolesHint: "诊断取决于每个标量的含义。识别有误时可在此更正，msinsight check 也会采用你的选择。",
  roleOf: (tag) => `${tag} 的含义`,
  recognised: (role) => `${role}（已识别）`,
  unrecognised: "未识别",
  names: {
    loss: "训练损失",
    validation_loss: "验证损失",
    validation_score: "验证指标",
    learning_rate: "学习率",
    gradient_norm: "梯度范数",
    weight_norm: "权重范数",
    throughput: "吞吐量",
    step_time: "迭代耗时",
    memory: "内存",
    ignore: "忽略",
  },
  thresholds: "阈值",
  thresholdsOf: (tags) => `${tags} 的阈值`,
  thresholdsHint: "超出任一界限的值会标为红色，并给出一条诊断。",
  above: "大于",
  below: "小于",
  appliesTo: "应用于",
  allRuns: "所有作业",
  severity: "级别",
  allShown: (tags) => `对显示的全部 ${count(tags)} 个标量设置或删除`,
  save: "设置阈值",
  remove: "删除此阈值",
  fromFile: "来自 insight.yaml",
  crossedLimits: "任何值都会超出这两个界限。请将两者对调。",
  limits: (tag, above, below) =>
    [above !== null && `${tag} > ${above}`, below !== null && `${tag} < ${below}`]
      .filter(Boolean)
      .join(" 或 "),
};
