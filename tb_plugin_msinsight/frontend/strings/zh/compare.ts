import type * as en from "../en";
import { count } from "./count";

export const layers: typeof en.layers = {
  title: "网络层",
  loading: "正在列出网络层…",
  none: "此计算图没有可列出的前向计算。",
  pages: "网络层分页",
  columns: {
    number: "#",
    name: "层",
    type: "类型",
    size: "输出",
    parameters: "参数量",
    flops: "FLOPs",
  },
  unknownValue: "?",
  atLeast: (text) => `≥ ${text}`,
  totals: (layers, parameters, flops, perSample) =>
    `${count(layers, "层")} · ${count(parameters, "个参数")} · ` +
    `${perSample ? "每个样本" : "每次前向计算"} ${flops} FLOPs`,
  leftOut: (operators) => `估算未计入 ${count(operators)} 个类型或形状未知的算子。`,
};

export const compare: typeof en.compare = {
  title: "对比",
  run: "对比作业",
  graph: "其计算图",
  choose: "选择作业…",
  swap: "互换",
  swapHint: "显示另一张计算图，并与当前这张对比",
  intro: "选择一个作业，查看当前计算图相对于它新增、删除和修改了什么。",
  alone: "没有其他可供对比的计算图。",
  loading: "正在对比…",
  identical: "没有差异：算子、连接、属性和形状均相同。",
  unrelated: (shared) => `这是两个不同的模型：前向计算只有 ${Math.round(shared * 100)}% 能对应上。`,
  statuses: { added: "新增", removed: "删除", changed: "修改" },
  marks: { added: "新增", removed: "其后有删除", changed: "修改", follows: "连带变化" },
  kinds: {
    type: "类型",
    attribute: "属性",
    weights: "权重",
    inputs: "输入",
    shape: "输出",
    dtype: "数据类型",
  },
  absent: "无",
  causes: (total, run) => `与 ${run} 有 ${count(total, "处差异")}`,
  follows: (total) => `另有 ${count(total)} 处连带变化：形状、梯度、优化器`,
  removedHint: "显示它原来的位置。互换后可查看该算子本身。",
  more: (left) => `还有 ${count(left)} 处；msinsight graph --json 可列出全部。`,
};
