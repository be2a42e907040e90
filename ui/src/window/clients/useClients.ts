import { useQuery } from '@tanstack/react-query';
import { reading, useGateway } from '../gateway';

export const useSurvey = () => useGateway('clients.list', {});

/** Turns a client's id into its name for people. The label of a proxy URL is its own name. */
export function useClientName() {
  // Each row of a list asks, and a row that scrolls into view must not have every config read again.
  const clients = useQuery({ ...reading('clients.list', {}), refetchOnMount: false }).data?.clients;
  return (id: string) => clients?.find((client) => client.id === id)?.name ?? (id === 'cli' ? 'Command line' : id);
}
