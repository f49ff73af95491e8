import type * as en from "../en";
import { count } from "./count";

const holdings: Record<string, (tags: number) => string> = {
  scalars: (tags) => count(tags, "个标量"),
  histograms: (tags) => count(tags, "个直方图"),
  images: (tags) => count(tags, "组图像"),
  tensors: (tags) => count(tags, "个张量"),
  texts: (tags) => count(tags, "组文本"),
  graphs: () => "计算图",
  hparams: () => "超参数",
  landscapes: () => "损失地形图",
  profiles: () => "迭代耗时",
  dumps: () => "Dump 数据",
  packs: () => "配置包",
};

export const overview: typeof en.overview = {
  title: "概览",
  runs: "训练作业",
  search: "搜索作业（正则表达式）",
  runCount: (shown, total) =>
    shown === total ? count(total, "个作业") : `${count(shown)} / ${count(total, "个作业")}`,
  run: "作业",
  holds: "内容",
  holding: (kind, tags) => holdings[kind]?.(tags) ?? kind,
  lastStep: "最新步数",
  created: "创建时间",
  lastUpdate: "更新时间",
  loss: "损失",
  nothing: "–",
  sparkline: (tag, last) => `${tag}，最新值 ${last}`,
  nonFiniteFrom: (step) => `；第 ${step} 步首次出现 NaN 或 Inf`,

  problems: "读取问题",
  problemsHint: "以下内容无法读取，其余可读的内容均已显示。",
  atOffset: (offset) => `字节偏移 ${count(offset)}`,
};
